// Everything that the author of an operation needs. docs/guide/adding-an-operation.md is the guide.
#pragma once

#include "ops/framework/Checks.h"
#include "ops/framework/Config.h"
#include "ops/framework/DeviceOperation.h"
#include "ops/framework/Programs.h"
#include "ops/framework/Records.h"
#include "ops/framework/Registry.h"
#include "ops/framework/Shards.h"
