# The optical paper's site and protocol. Its WorldView-2 scene of 2014-04-02 and its LiDAR are not
# public: see docs/data.md.
sites:
  ganquan:
    kind: optical
    protocol: paper
    image: data/ganquan/worldview2
    depths:
      path: data/ganquan/lidar.las
      water_surface: measure
      offset: 0   # minus the water level when the LiDAR was flown
    tide: {path: data/ganquan/tide.csv, units: cm, utc_offset: 8}
    compare: [bp, bp_uqaa, elm, elm_uqaa, rf, adaboost, adaboost_uqaa, svr, svr_uqaa]
