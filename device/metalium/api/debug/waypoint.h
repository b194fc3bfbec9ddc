// A waypoint tells the chip's watcher how far a kernel got. Faults and deadlocks here give the
// line.
#pragma once

#define WAYPOINT(name)
