# What flexfit needs from conda-forge. ./run installs the exact versions in locks/.
name: flexfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - cmdstan=2.39
  - cxx-compiler  # CmdStan holds it at 1.11
  - clangxx>=23  # compiles Stan in half the time and memory that GCC takes
  - make>=4.4
  - font-ttf-noto-cjk  # for Chinese, Japanese and Korean labels in figures
  - pip
