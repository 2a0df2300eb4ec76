# @package _global_
defaults:
  - override /data: synthetic
  - override /scale: tiny

name: toy
stages: [train, evaluate]
