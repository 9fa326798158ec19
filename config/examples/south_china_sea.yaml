# The gravity paper's site and protocol. Order the region's single-beam tracks from NCEI first:
# see docs/data.md.
sites:
  south_china_sea:
    kind: gravity
    protocol: paper
    region: {west: 110, east: 120, south: 13, north: 18}
    gravity:
      anomaly: https://topex.ucsd.edu/pub/global_grav_1min/grav_32.1.nc
      gradient: https://topex.ucsd.edu/pub/global_grav_1min/curv_32.1.nc
      east: https://topex.ucsd.edu/pub/global_grav_1min/east_32.1.nc
      north: https://topex.ucsd.edu/pub/global_grav_1min/north_32.1.nc
    depths: data/south_china_sea_tracks.zip
    references:
      gebco: https://dap.ceda.ac.uk/bodc/gebco/global/gebco_2023/ice_surface_elevation/netcdf/GEBCO_2023_CF.nc
      topo: https://topex.ucsd.edu/pub/global_topo_1min/topo_25.1.nc
      etopo: https://www.ngdc.noaa.gov/thredds/fileServer/global/ETOPO2022/60s/60s_surface_elev_netcdf/ETOPO_2022_v1_60s_N90W180_surface.nc
