#include "hopfuse/io/hdf5/handle.hpp"

#include <algorithm>

namespace hopfuse::detail::hdf5 {

void check(hid_t status, const std::string& action) {
  if (status >= 0) return;
  std::string reason;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  // A failed system call is described at length, with the part that matters in the middle.
  const std::string marker = "error message = '";
  if (const std::size_t found = reason.find(marker); found != std::string::npos) {
    reason.erase(0, found + marker.size());
    reason = reason.substr(0, reason.find('\''));
  }
  std::replace(reason.begin(), reason.end(), '\n', ' ');
  fail("cannot ", action, ": ", reason);
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1), "make a string type");
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

}  // namespace hopfuse::detail::hdf5
