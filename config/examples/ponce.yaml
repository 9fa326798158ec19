# Ponce, Puerto Rico: a Sentinel-2A scene and a NOAA survey, as published by Y. Lumban-Gaol (MIT).
# Contains modified Copernicus Sentinel data 2019.
sites:
  ponce:
    kind: optical
    image:
      path: https://raw.githubusercontent.com/yustisiardhitasari/sdbcnn/5159e5db7ba2d29806cc163d02b2864bbb8e8bf2/data/ponceRGBNSS_S2_190108_aoi1.tif
      sensor: sentinel2a
      level: surface
      scale: 0.0001
      bands: {red: 1, green: 2, blue: 3, nir: 4}
    depths:
      path: https://raw.githubusercontent.com/yustisiardhitasari/sdbcnn/5159e5db7ba2d29806cc163d02b2864bbb8e8bf2/data/ponce_depth_aoi1_10m_crct.tif
      positive: up
      measured_from: image_surface   # its authors have added the tide
    tide: 0.16
    training_points: 4000
    validation: {block_size: 500}   # the survey has no gaps, so choose the size of gap to test
