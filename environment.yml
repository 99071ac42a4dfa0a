# In a clone: `conda env create -f environment.yml`, `conda activate fee`, `fee demo`.
name: fee
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - .
