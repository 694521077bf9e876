#pragma once

#include <string>
#include <string_view>

namespace inferometer {

/// The operators that a kernel is made of, from its name: "nn_conv2d_add" for "tvmgen_default_fused_nn_conv2d_add_1",
/// and "matmul_add" for "fused_matmul1_add2".
std::string tvm_kernel_type(std::string_view kernel);

}  // namespace inferometer
