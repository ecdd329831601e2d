edgetop_tests(ring_tests agent_ring libedgetop)
set_tests_properties(ring_tests PROPERTIES LABELS threads)
