#!/bin/sh
# Prints a share of a price, in cents.
echo $(($1 * $2 / 100))
