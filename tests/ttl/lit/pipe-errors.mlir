// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics

module @a_node_of_three_coordinates attributes {ttl.grid = array<i64: 4, 2>} {
  // expected-error @below {{attribute 'source' failed to satisfy constraint}}
  ttl.pipe 0 from [0, 0, 0] to [1, 0] through [1, 0]
}

// -----

module @a_destination_outside_the_grid attributes {ttl.grid = array<i64: 4, 2>} {
  // expected-error @below {{has the node (1, 2), which lies outside the grid of 4 x 2}}
  ttl.pipe 0 from [0, 0] to [1, 0] through [1, 2]
}

// -----

module @a_negative_source attributes {ttl.grid = array<i64: 4, 2>} {
  // expected-error @below {{has the node (-1, 0)}}
  ttl.pipe 0 from [-1, 0] to [1, 0] through [1, 0]
}

// -----

module @corners_in_the_wrong_order attributes {ttl.grid = array<i64: 4, 2>} {
  // expected-error @below {{has no destinations}}
  ttl.pipe 0 from [0, 0] to [2, 0] through [1, 0]
}

// -----

module @an_id_given_twice attributes {ttl.grid = array<i64: 4, 2>} {
  ttl.pipe 0 from [0, 0] to [1, 0] through [1, 0]
  // expected-error @below {{must have the id 1}}
  ttl.pipe 0 from [0, 0] to [2, 0] through [2, 0]
}

// -----

module @a_pipe_between_chips_with_one_end {
  // expected-error @below {{needs six numbers from 0 to 255 for each pipe}}
  ttl.mesh_net 0 [0, 0, 0] {first_send = 0, first_receive = 1}
}
