#include <cmath>

#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/transfer.hpp"

using hopfuse::ReadOptions;
using namespace support;
using Reals = std::vector<double>;
using Integers = std::vector<std::int64_t>;

namespace {

// Every layout below stores this matrix, which is not its own transpose: 0 <- 1, 0 <- 2, 2 <- 1.
const Rows matrix{{1, 2}, {}, {1}};
const Reals matrix_values{5, 6, 7};

Hdf5File& csr(Hdf5File& file, const std::string& group) {
  return file.array(group + "/indptr", H5T_STD_I32LE, {0, 2, 2, 3})
      .array(group + "/indices", H5T_STD_U16BE, {1, 2, 1})
      .array(group + "/data", H5T_IEEE_F32LE, {5, 6, 7});
}

void check_matrix(const HostFile& file, const std::string& layout) {
  CHECK(file.layout == layout);
  CHECK(rows_of(file) == matrix);
  CHECK(values_of(file.weights) == matrix_values);
}

std::string binsparse(const std::string& format, const std::string& more = "") {
  return R"({"binsparse": {"version": "0.1", "shape": [3, 3], "format": ")" + format + '"' + more +
         "}}";
}

}  // namespace

TEST_CASE("edge_index is read either way round, with what lies beside it", "[hdf5]") {
  const Scratch scratch;
  Hdf5File wide(scratch.path("wide"));
  wide.array("edge_index", H5T_STD_I64LE, {1, 1, 2, 2, 0, 0}, {2, 3})
      .array("edge_weight", H5T_IEEE_F64LE, {7, 5, 6})
      .array("edge_time", H5T_IEEE_F64LE, {1289241911.72836, -0.5, 3})
      .array("y", H5T_IEEE_F32LE, {1, NAN, 0}, {3, 1})
      .array("train_mask", H5T_STD_I8LE, {1, 0, 1});
  const HostFile file = read(wide.path());
  check_matrix(file, "edge_index");
  CHECK(values_of(file.edge_ids) == Integers{1, 2, 0});
  CHECK(file.time_scale == 100'000);
  CHECK(values_of(file.times) == Integers{-50'000, 300'000, 128'924'191'172'836});
  CHECK(values_of(file.labels) == Integers{1, -1, 0});
  CHECK(values_of(file.train_mask) == std::vector<std::uint8_t>{1, 0, 1});

  Hdf5File tall(scratch.path("tall"));
  tall.array("edge_index", H5T_STD_U8LE, {1, 0, 2, 0, 1, 2}, {3, 2});
  CHECK(rows_of(read(tall.path())) == matrix);
  tall.array("x", H5T_STD_I16LE, {1, 2, 3, 4, 5}, {5, 1});
  CHECK(read(tall.path()).graph.num_nodes() == 5);
  CHECK(features_of(read(tall.path())) == Reals{1, 2, 3, 4, 5});

  CHECK(rows_of(read(Hdf5File(scratch.path("square"))
                         .array("edge_index", H5T_STD_I32LE, {0, 1, 2, 2}, {2, 2})
                         .path())) == Rows{{}, {}, {0, 1}});
}

TEST_CASE("SciPy's layouts are never transposed", "[hdf5]") {
  const Scratch scratch;
  Hdf5File plain(scratch.path("plain"));
  check_matrix(read(csr(plain, "deep/inside").path()), "SciPy");
  for (const char* attribute : {"encoding-type", "h5sparse_format", "format"}) {
    Hdf5File csc(scratch.path("csc"));
    csc.array("a/indptr", H5T_STD_I64LE, {0, 0, 2, 3})
        .array("a/indices", H5T_STD_I64LE, {0, 2, 0})
        .array("a/data", H5T_STD_I8LE, {5, 7, 6});
    check_matrix(
        read(csc.attribute("a", attribute, "csc").integers("a", "h5sparse_shape", {3, 3}).path()),
        "SciPy");
  }
  Hdf5File coo(scratch.path("coo"));
  coo.array("row", H5T_STD_I32LE, {2, 0, 0})
      .array("col", H5T_STD_I32LE, {1, 1, 2})
      .array("data", H5T_IEEE_F64LE, {7, 5, 6});
  check_matrix(read(coo.path()), "SciPy");
}

TEST_CASE("AnnData gives its neighbours, features and labels", "[hdf5]") {
  const Scratch scratch;
  Hdf5File file(scratch.path("cells"));
  csr(csr(csr(file, "obsp/connectivities"), "obsp/distances"), "X").integers("X", "shape", {3, 4});
  file.array("obsm/pca", H5T_IEEE_F64LE, {0.1, 2, 3}, {3, 1})
      .array("obs/kind/codes", H5T_STD_I8LE, {1, -1, 0})
      .strings("obs/text", {"b", "", "a"});
  check_matrix(read(file.path()), "AnnData");
  CHECK(features_of(read(file.path())) == Reals{0, 5, 6, 0, 0, 0, 0, 0, 0, 7, 0, 0});
  ReadOptions options;
  options.features = "obsm/pca";
  for (const char* labels : {"obs/kind", "/obs/kind/codes", "obs/text"}) {
    options.labels = labels;
    CHECK(values_of(read(file.path(), options).labels) == Integers{1, -1, 0});
  }
  CHECK(features_of(read(file.path(), options)) == Reals{0.1, 2, 3});
  options.features = "obsm/umap";
  CHECK_ERROR(read(file.path(), options),
              "--features 'obsm/umap' is neither a path inside it nor a file");
}

TEST_CASE("Binsparse is read in each format and structure", "[hdf5]") {
  const Scratch scratch;
  const auto file = [&](const std::string& json) {
    return Hdf5File(scratch.path("b")).attribute("/", "binsparse", json);
  };
  const hid_t type = H5T_STD_U64LE;
  check_matrix(read(file(binsparse("CSR"))
                        .array("pointers_to_1", type, {0, 2, 2, 3})
                        .array("indices_1", type, {1, 2, 1})
                        .array("values", type, {5, 6, 7})
                        .path()),
               "Binsparse");
  check_matrix(read(file(binsparse("COOC"))
                        .array("indices_0", type, {1, 1, 2})
                        .array("indices_1", type, {0, 2, 0})
                        .array("values", type, {5, 7, 6})
                        .path()),
               "Binsparse");
  check_matrix(read(file(binsparse("DCSC"))
                        .array("indices_0", type, {1, 2})
                        .array("pointers_to_1", type, {0, 2, 3})
                        .array("indices_1", type, {0, 2, 0})
                        .array("values", type, {5, 7, 6})
                        .path()),
               "Binsparse");
  const HostFile skew = read(
      file(binsparse(
               "COO",
               R"(, "structure": "skew_symmetric_lower", "data_types": {"values": "iso[int8]"})"))
          .array("indices_0", type, {2})
          .array("indices_1", type, {0})
          .array("values", type, {4})
          .path());
  CHECK(rows_of(skew) == Rows{{2}, {}, {0}});
  CHECK(values_of(skew.weights) == Reals{-4, 4});
  CHECK_ERROR(read(file("{").array("indices_0", type, {0}).path()), "binsparse is malformed");
}

TEST_CASE("MATLAB stores columns, and its dense arrays transposed", "[hdf5]") {
  const Scratch scratch;
  Hdf5File file(scratch.path("m"));
  file.array("A/jc", H5T_STD_U64LE, {0, 0, 2, 3})
      .array("A/ir", H5T_STD_U64LE, {0, 2, 0})
      .array("A/data", H5T_IEEE_F64LE, {5, 7, 6})
      .integers("A", "MATLAB_sparse", {3});
  file.array("x", H5T_IEEE_F64LE, {1, 3, 5, 2, 4, 6}, {2, 3})
      .attribute("x", "MATLAB_class", "double");
  check_matrix(read(file.path()), "MATLAB");
  CHECK(features_of(read(file.path())) == Reals{1, 2, 3, 4, 5, 6});
  file.array("Z/jc", H5T_STD_U64LE, {0, 0, 0, 0}).integers("Z", "MATLAB_sparse", {3});
  CHECK_ERROR(read(file.path()), "several graphs (/A, /Z); choose one with --adjacency");
  ReadOptions options;
  options.adjacency = "Z";
  CHECK(rows_of(read(file.path(), options)) == Rows(3));
}

TEST_CASE("bad HDF5 files are refused with the place and the value", "[hdf5]") {
  const Scratch scratch;
  const auto file = [&] { return Hdf5File(scratch.path("bad.h5")); };
  const hid_t type = H5T_STD_I64LE;
  CHECK_ERROR(read(file().array("edge_index", type, {0, 0x1p32L + 1, 0, 0}, {2, 2}).path()),
              "bad.h5: /edge_index[0, 1] is 4294967297");
  CHECK_ERROR(read(file().array("edge_index", type, {0, -1}, {2, 1}).path()),
              "/edge_index[1, 0] is -1");
  CHECK_ERROR(
      read(file().array("edge_index", type, {0, 2}, {2, 1}).array("x", type, {1, 1}).path()),
      "is 2, but the graph has 2 nodes");
  CHECK_ERROR(read(file().array("edge_index", H5T_IEEE_F32LE, {0, 0.5}, {2, 1}).path()),
              "must hold integers");
  CHECK_ERROR(read(file().array("edge_index", type, {0, 0, 0}, {3, 1}).path()),
              "must be shaped [2, E] or [E, 2]");
  CHECK_ERROR(read(file()
                       .array("edge_index", type, {0, 0}, {2, 1})
                       .array("edge_weight", type, {1, 2})
                       .path()),
              "has 2 values, but there are 1");
  CHECK_ERROR(
      read(file().array("indptr", type, {0, 2, 1, 2}).array("indices", type, {0, 0}).path()),
      "offsets[2] is 1, which falls");
  CHECK_ERROR(read(file().array("other", type, {1}).path()), "no edge_index and no sparse matrix");
  CHECK_ERROR(read(file().integers("/", "hopfuse_format", {2}).path()),
              "hopfuse format 2, but this version reads format 1");
  CHECK_ERROR(read(scratch.path("absent")), "absent: cannot open it: No such file");

  const std::string whole =
      bytes_of(file().array("edge_index", type, std::vector<long double>(4000), {2, 2000}).path());
  CHECK_ERROR(read(scratch.write("cut.h5", whole.substr(0, whole.size() / 2))), "truncated");
}

TEST_CASE("a tiny file that claims to be huge is refused at once", "[hdf5]") {
  const Scratch scratch;
  Hdf5File edges(scratch.path("edges"));
  CHECK_ERROR(read(edges.array("edge_index", H5T_STD_I64LE, {}, {2, 1'000'000'000'000}).path()),
              "memory for the 1000000000000 edges");
  Hdf5File nodes(scratch.path("nodes"));
  CHECK_ERROR(read(csr(nodes, "a").integers("a", "shape", {1'000'000'000'000, 3}).path()),
              "it claims 1000000000000 nodes");
  Hdf5File features(scratch.path("features"));
  CHECK_ERROR(
      read(csr(features, "a").array("x", H5T_IEEE_F32LE, {}, {3, 1'000'000'000'000}).path()),
      "not enough memory");
}

TEST_CASE("other files are reached only when the user allows it", "[hdf5]") {
  const Scratch scratch;
  Hdf5File other(scratch.path("other"));
  other.array("secret", H5T_STD_I8LE, {7, 8, 9});
  Hdf5File linked(scratch.path("linked"));
  csr(linked, "a").external_link("x", other.path(), "secret");
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_external(creation, scratch.write("raw", "\x07\x08\x09").c_str(), 0, 3);
  Hdf5File outside(scratch.path("outside"));
  csr(outside, "a").array("x", H5T_STD_I8LE, {}, {3}, creation);
  H5Pclose(creation);
  ReadOptions trusting;
  trusting.follow_links = true;
  for (const Hdf5File& file : {linked, outside}) {
    CHECK_ERROR(read(file.path()), "--follow-links");
    CHECK(features_of(read(file.path(), trusting)) == Reals{7, 8, 9});
  }
  const hid_t mapping = H5Pcreate(H5P_DATASET_CREATE);
  const hsize_t length = 3;
  const hid_t space = H5Screate_simple(1, &length, nullptr);
  H5Pset_virtual(mapping, space, other.path().c_str(), "secret", space);
  Hdf5File mapped(scratch.path("mapped"));
  mapped.array("indptr", H5T_STD_I8LE, {0, 3}).array("indices", H5T_STD_I8LE, {}, {3}, mapping);
  H5Sclose(space);
  H5Pclose(mapping);
  CHECK_ERROR(read(mapped.path()), "--follow-links");
  CHECK(rows_of(read(mapped.path(), trusting)) == Rows{{7, 8, 9}});
  trusting.features = other.path() + ":secret";
  CHECK(features_of(read(scratch.write("edges", "0 1\n"), trusting)) == Reals{7, 8, 9});
}

BACKEND_TEST("a generated graph comes back from its file whole", "[hdf5]") {
  USING_EXEC;
  const Scratch scratch;
  hopfuse::GraphShape shape = hopfuse::shape_like("reddit", 0.02);
  shape.mean_degree = 5;
  shape.days = 10;
  const auto data = hopfuse::generate(Exec(), shape);
  hopfuse::write_graph(Exec(), scratch.path("first"), data);
  const auto file = hopfuse::read_graph(Exec(), scratch.path("first"));
  CHECK(file.layout == "hopfuse");
  CHECK((download<Exec>(file.graph).neighbors == download<Exec>(data.graph).neighbors));
  CHECK(std::get<1>(file.x).stride(0) == 608);
  CHECK(distance(download_matrix<Exec>(std::get<1>(file.x)),
                 download_matrix<Exec>(std::get<1>(data.x))) == 0);
  hopfuse::write_graph(Exec(), scratch.path("second"), file);
  for (const char* name : {"adjacency/indptr", "adjacency/time", "x", "y", "val_mask"}) {
    CHECK((read_array(scratch.path("first"), name).values ==
           read_array(scratch.path("second"), name).values));
  }
  ReadOptions narrow;
  narrow.precision = hopfuse::Precision::bfloat16;
  const auto rounded = std::get<3>(hopfuse::read_graph(Exec(), scratch.path("first"), narrow).x);
  CHECK(distance(download_matrix<Exec>(rounded), download_matrix<Exec>(std::get<1>(data.x))) <
        0x1p-8);
}

TEST_CASE("an output that is not committed leaves the older file whole", "[hdf5]") {
  const Scratch scratch;
  const std::string path = scratch.write("out.h5", "older");
  {
    hopfuse::OutputFile file(path);
    file.write_strings("names", {"a"});
  }
  CHECK(bytes_of(path) == "older");
  CHECK(scratch.file_count() == 1);
  CHECK_ERROR(hopfuse::OutputFile(scratch.path("no/folder.h5")),
              "folder.h5: cannot write it: No such file");
  CHECK_ERROR(hopfuse::OutputFile(scratch.path("")), "not a regular file");
}
