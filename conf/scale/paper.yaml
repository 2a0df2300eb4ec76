# @package _global_
# 123.5M parameters on GPUs: the other groups as they stand.
