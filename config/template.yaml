# Keep the site that you need and delete the other. Paths start at the directory that you run in.
# Then: leadline check FILE, and leadline run FILE. Every key is in Leadline's config/README.md.
sites:
  deep:                              # writes to results/deep/
    kind: gravity
    region: {west: -15, east: 5, south: -4, north: 2}
    gravity:
      anomaly: grav_32.1.nc          # global or cut; a URL is downloaded once
      # gradient: curv_32.1.nc
      # east: east_32.1.nc
      # north: north_32.1.nc
    depths: cruises/                 # MGD77T or MGD77: a file, glob, directory or archive
    # depths: {path: ship.xyz, positive: up}   # up, if depths are negative
    # references: {gebco: GEBCO_2023.nc}       # the first screens soundings and marks land

  shallow:
    kind: optical
    image: S2A_MSIL2A.SAFE.zip       # or a WorldView or Landsat delivery
    # image: {path: scene.tif, sensor: sentinel2a, level: surface, scale: 0.0001,
    #         bands: {blue: 1, green: 2, red: 3, nir: 4}}
    depths:                          # optional: without them, the map is unvalidated
      path: soundings.csv            # or XLSX, Parquet, LAS, GeoTIFF, BAG, GeoPackage, ATL24, ...
      positive: down                 # up, if they are elevations
      # crs: "EPSG:32619"            # unless they are longitude and latitude
    # area: {west: -66.7, east: -66.6, south: 17.9, north: 18.0}
    # tide: 0.4                      # metres above the datum at image time
    # datum: MLLW
