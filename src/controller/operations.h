/* operations.h - carries out the machine's operations on ZooKeeper, pipelined. */
#pragma once

#include "controller/controller.h"
#include "controller/machine.h"

/* Returns ZK_OK, and then each operation has its outcome, or an interruption. What was read lives in the arena. */
ZkStatus operations_perform(Zk fenced, Arena *arena, const ControllerOptions *options, OperationArray operations);
