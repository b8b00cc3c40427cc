#!/usr/bin/env python3
"""Prints the edges of communities.svg: groups that grow by preferential attachment, with a few edges between them."""

import random

dice = random.Random(1)
all_ends: list[int] = []
first = 0
for size in (120, 95, 80, 70, 55, 45, 40, 30):
    ends = [first]
    for node in range(first + 1, first + size):
        for _ in range(2):
            is_bridge = bool(all_ends) and dice.random() < 0.05
            other = dice.choice(all_ends if is_bridge else ends)
            print(node, other)
            ends += [] if is_bridge else [other]
        ends += [node, node]
    all_ends += ends
    first += size
