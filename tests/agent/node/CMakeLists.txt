edgetop_tests(node_tests agent_node)
