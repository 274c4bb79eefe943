# The README's snippet is the marked part of the first example.
cmake_minimum_required(VERSION 3.22)

file(READ ${SOURCE}/example/01_fused_call.cpp example)
file(READ ${SOURCE}/README.md readme)
if(NOT example MATCHES "// README begins(\n.+)\n *// README ends")
  message(FATAL_ERROR "The example has no marked part")
endif()
string(REPLACE "\n  " "\n" snippet "${CMAKE_MATCH_1}")
string(FIND "${readme}" "```cpp${snippet}\n```" place)
if(place EQUAL -1)
  message(FATAL_ERROR "The README lacks:${snippet}")
endif()
