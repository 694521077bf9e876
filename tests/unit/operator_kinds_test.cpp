#include <doctest/doctest.h>

#include "models/tvm_kernels.hpp"
#include "study/profile/kinds.hpp"

namespace inferometer {
namespace {

void expect_kind(const std::string& kind, std::initializer_list<const char*> types) {
  for (const std::string type : types) CHECK_MESSAGE(kind_of_operator(type) == kind, type);
}

TEST_CASE("the runtimes' names for an operator are of one kind") {
  expect_kind("convolution", {"Conv", "QLinearConv", "DEPTHWISE_CONV_2D", "Convolution (NHWC, F32) GEMM",
                              "Conv2DFusion", "ConvBiasForward", "nn_contrib_conv2d_NCHWc_add_nn_relu"});
  expect_kind("matrix product", {"MatMul", "FusedGemm", "BATCH_MATMUL", "Fully Connected (NC, F32) GEMM", "addmm",
                                 "FullConnection", "MatrixMul", "nn_contrib_dense_pack_add", "linear"});
  expect_kind("pooling", {"MaxPool", "AVERAGE_POOL_2D", "Pool2D", "max_pool2d_with_indices"});
  expect_kind("conversion", {"Convert", "DequantizeLinear", "FakeQuantize"});
  expect_kind("element-wise", {"QLinearAdd", "Eltwise", "BinaryArithmetic", "RELU6", "BiasGelu"});
  expect_kind("non max suppression", {"NonMaxSuppression", "NON_MAX_SUPPRESSION"});
  expect_kind("non zero", {"NonZero", "NON_ZERO"});
}

TEST_CASE("a TVM kernel's type is its name without prefix and numbers") {
  CHECK(tvm_kernel_type("tvmgen_default_fused_nn_conv2d_add_1") == "nn_conv2d_add");
  CHECK(tvm_kernel_type("tvmgen_default_fused_add_multiply_3f0a9c51b2e7d864__2") == "add_multiply");
  CHECK(tvm_kernel_type("fused_matmul1_add2") == "matmul_add");
  CHECK(tvm_kernel_type("relu12") == "relu");
}

}  // namespace
}  // namespace inferometer
