"""Writers of maps: cloud-optimised GeoTIFF, netCDF and BAG."""
