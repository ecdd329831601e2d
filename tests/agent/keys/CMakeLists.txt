edgetop_tests(keys_tests agent_keys)
