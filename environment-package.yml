# What makes the packages, and what their tests install and try them with.
name: headgate-package
channels:
  - conda-forge
dependencies:
  - python=3.12
  - python-build
  - hatchling
  - rattler-build
  - micromamba
  - bubblewrap
  - bash
  - zsh
  - fish
