edgetop_tests(link_tests agent_link)
set_tests_properties(link_tests PROPERTIES LABELS threads)
