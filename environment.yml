# conda-forge supplies CmdStan and its compiler; pyproject.toml pins the Python packages.
name: flexfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - cmdstan=2.39.0
  - cxx-compiler=1.11.0
  - clangxx>=19,<24  # compiles Stan in half the time and memory that GCC takes
  - make=4.4
  - pip
  - pip:
      - --editable .[dev]
