# Fitting and applying networks on a GPU.
channels:
  - conda-forge
dependencies:
  - python>=3.14
  - charset-normalizer>=3.4
  - h5py>=3.15
  - numba>=0.63
  - numpy>=2.3
  - pandas>=3
  - pyarrow>=22
  - pydantic>=2.12
  - pyogrio>=0.12
  - pyproj>=3.7
  - pyyaml>=6
  - rasterio>=1.5
  - scikit-learn>=1.8
  - scipy>=1.16
  - shapely>=2.1
  - threadpoolctl>=3.6
  - tqdm>=4.67
  - sqlite>=3.45  # or importing rasterio crashes
  - libgdal-jp2openjpeg  # Sentinel-2
  - pip
  - pip:  # conda-forge's CUDA builds do not solve with Python 3.14; PyPI's default is one
      - torch>=2.10
