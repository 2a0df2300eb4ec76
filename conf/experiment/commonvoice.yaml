# @package _global_
# From scratch on Common Voice alone. Add scale=tiny on a CPU.
defaults:
  - override /data: commonvoice

name: commonvoice
stages: [train, evaluate]
