edgetop_tests(ring_tests agent_ring libedgetop)
