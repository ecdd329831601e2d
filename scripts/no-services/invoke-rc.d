#!/bin/sh
# Starts no service. See install_packages in ../common.sh.
exit 0
