import numpy as np
from threadpoolctl import threadpool_limits

import gesturelab
from gesturelab.sensors.acoustic.paper.pipeline import image


def test_the_papers_image_does_not_depend_on_the_number_of_threads(simulated):
    dataset, images = simulated("acoustic"), []
    clip = gesturelab.read(dataset.root / dataset.rows[0]["file"])
    for threads in (1, 2):
        with threadpool_limits(threads):
            images.append(image(clip, {"window": 500, "overlap": None, "nfft": None}))
    np.testing.assert_array_equal(*images)
