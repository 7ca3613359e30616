"""`Csr` against SciPy's own."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from sparsewords._core.matrices import Csr, stack


def as_dense(csr):
    return csr_array((csr.data, csr.indices, csr.indptr), (csr.row_count, 4)).toarray()


@given(arrays(np.float32, (6, 4), elements=st.sampled_from([0, 0, 1, 2])), st.lists(st.integers(0, 5)))
def test_it_agrees_with_a_dense_matrix(matrix, rows):
    theirs = csr_array(matrix)
    csr = Csr(theirs.indptr, theirs.indices, theirs.data)
    np.testing.assert_array_equal(as_dense(csr.take(np.array(rows, int))), matrix[rows])
    np.testing.assert_array_equal(
        as_dense(stack([csr.block(slice(2, 6)), csr.block(slice(0, 1))])), matrix[[2, 3, 4, 5, 0]]
    )
    np.testing.assert_array_equal(as_dense(csr.keep(csr.data > 1)), matrix * (matrix > 1))
    np.testing.assert_array_equal(csr.entry_rows(), np.nonzero(matrix)[0])
