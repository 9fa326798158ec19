import numpy as np
from sklearn.ensemble import RandomForestRegressor

from leadline.kernels.trees import pack_tree, predict_tree_mean


def test_packed_trees_predict_as_scikit_learn_does():
    inputs = np.random.default_rng(0).normal(size=(501, 6)).astype("f4")
    forest = RandomForestRegressor(7, random_state=0).fit(inputs[:300], inputs[:300].prod(axis=1))
    actual = predict_tree_mean(tuple(map(pack_tree, forest.estimators_)), inputs)
    np.testing.assert_allclose(actual, forest.predict(inputs), atol=1e-6)
