"""Every flag of MegEngine 1.13's load_and_run, with the type and default that lite/load_and_run/ defines."""

import re

import pytest

SWITCHES = """
    lite mdl cpu cuda cpu_default enable_ioc16 c_opr_lib_with_param fast_run full_run binary_equal_between_batch
    reproducible io_dump_stdout io_dump_stderr copy_to_host enable_nchw4 enable_chwn4 enable_nchw44 enable_nchw88
    enable_nchw32 enable_nchw64 enable_nhwcd4 enable_nchw44_dot enable_fuse_preprocess fuse_grain weight_preprocess
    enable_fuse_conv_bias_nonlinearity enable_fuse_conv_bias_with_z optimize_for_inference const_shape fake_first
    no_sanity_check record_comp_seq record_comp_seq2 disable_mem_opt enable_jit tensorrt check_dispatch model_info
    verbose disable_assert_throw wait_gdb share_param_mem fitting
"""
VALUES = """
    multithread=-1 multithread_default=-1 multi_thread_core_ids= c_opr_lib= c_opr_init_interface=mgb_c_opr_init
    fast_run_shared_batch_size=0 fast_run_algo_policy= input= batch_size=-1 io_dump= bin_io_dump= bin_out_dump=
    layout_transform= layout_transform_dump= packed_model_dump= pack_info_json= pack_cache= pack_info_cryption=NONE
    pack_model_cryption=NONE model_dump= workspace_limit=18446744073709551615 tensorrt_cache= range=0 check_var_value=
    profile= profile_host= get_static_mem_info= iter=10 warmup_iter=1 thread=1 dump_fitting_model=
"""


@pytest.fixture
def load_and_run(link):
    return link("load_and_run")


def test_the_help_has_exactly_the_vendors_flags_and_defaults(load_and_run):
    listed = re.findall(r"^  --(\S+)", load_and_run("--help", code=1).stdout, re.MULTILINE)
    assert sorted(listed) == sorted(SWITCHES.split() + VALUES.split())


def test_every_flag_takes_its_default(load_and_run):
    flags = [f"--{name}=false" for name in SWITCHES.split()] + [f"--{each}" for each in VALUES.split()]
    assert load_and_run(*flags, code=255).stdout.startswith("usage: ")  # only the model is missing
