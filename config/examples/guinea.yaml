# The Gulf of Guinea: SIO's global grids and the soundings of AIBathy (MIT).
sites:
  guinea:
    kind: gravity
    region: {west: -15, east: 5, south: -4, north: 2}
    gravity:
      anomaly: https://topex.ucsd.edu/pub/global_grav_1min/grav_32.1.nc
      gradient: https://topex.ucsd.edu/pub/global_grav_1min/curv_32.1.nc
      east: https://topex.ucsd.edu/pub/global_grav_1min/east_32.1.nc
      north: https://topex.ucsd.edu/pub/global_grav_1min/north_32.1.nc
    depths:
      path: https://raw.githubusercontent.com/GenericAltimetryTools/AIBathy/3bba50176d7bfc6a11332758345ef4de138d5a06/data/guinea.txt
      positive: up
    references:
      sio: https://topex.ucsd.edu/pub/global_topo_1min/topo_25.1.nc
      etopo: https://www.ngdc.noaa.gov/thredds/fileServer/global/ETOPO2022/60s/60s_surface_elev_netcdf/ETOPO_2022_v1_60s_N90W180_surface.nc
