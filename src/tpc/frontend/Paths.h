// What a stored object says of its sources, which must not depend on the folder that it is built
// in.
#pragma once

#include "tpc/frontend/Job.h"

namespace tw::tpc::frontend {

/// Gives the object the text of each file that the job has read and that has code. It then names
/// each file by a prefix map that applies, or else from the source's folder or an include folder.
void detachFromFolders(Object& object, const Job& job);

} // namespace tw::tpc::frontend
