// InsertInits: sets up the compute engines for each tile op, as seldom as possible.
//
//   for { copy_tile; exp_tile; pack_tile }   =>   compute_kernel_hw_startup
//                                                 for { copy_init; copy_tile;
//                                                       exp_tile_init; exp_tile; pack_tile }
//
// The engines have five settings: the latest init, the formats of SrcA, SrcB and the packer, and
// whether the packer accumulates. The pass tracks each through the kernel and emits a call where an
// op needs another value. A setting that a whole loop agrees on is made before the loop. Inits of
// the FPU and the SFPU count as one setting, since it is not known that they leave each other
// alone. The user's C++ finds accumulation off, and leaves every setting unknown.
//
// The size of a buffer's tiles counts as a part of its format. Changing it takes longer calls,
// which only an operation with small tiles makes.

#include "ttl/lowering/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_INSERTINITS
#include <LoweringPasses.h.inc>

namespace {

using namespace mlir;
namespace k = ttkernel;

/// In the order in which they are made.
enum Setting : uint8_t { SrcA, SrcB, Pack, Accumulate, Init, SettingCount };

/// A value of a setting: the call that makes it, and what tells it from other values.
struct Choice {
  k::Call call;
  std::optional<std::tuple<DataFormat, bool, TileShape>>
      format; ///< If set, buffers are interchangeable.

  bool operator==(const Choice& other) const {
    return format ? format == other.format : call == other.call;
  }
};

/// An empty entry is unknown in a state, and of no concern in a need.
using Settings = std::array<std::optional<Choice>, SettingCount>;

class InitInserter {
public:
  explicit InitInserter(func::FuncOp kernel) : kernel(kernel), builder(kernel.getContext()) {}

  void run() {
    SmallVector<k::EngineOp> ops = collect<k::EngineOp>(kernel);
    if (ops.empty())
      return;
    Settings state = start(ops);
    visit(kernel.front(), state);
    builder.setInsertionPoint(kernel.front().getTerminator());
    establish(Accumulate, accumulation(false), state, kernel.getLoc());
  }

private:
  Choice accumulation(bool enabled) {
    Value& flag = flags[enabled];
    if (!flag) {
      auto top = OpBuilder::atBlockBegin(&kernel.front());
      flag = arith::ConstantIntOp::create(top, kernel.getLoc(), enabled, 32);
    }
    return {.call = {.callee = "pack_reconfig_l1_acc", .arguments = {flag}}};
  }

  Choice formatOf(Setting setting, Value cb) const {
    constexpr const char* kCalls[] = {"reconfig_data_format_srca", "reconfig_data_format_srcb",
                                      "pack_reconfig_data_format"};
    constexpr const char* kCallsForTiles[] = {
        "reconfig_full_operand_srca", "reconfig_full_operand_srcb", "pack_reconfig_data_format"};
    BufferOp buffer = k::declarationOf(cb);
    return {.call = {.callee = (hasSmallTiles ? kCallsForTiles : kCalls)[setting],
                     .templateArguments = hasSmallTiles && setting == Pack ? "true" : "",
                     .arguments = {cb}},
            .format =
                std::tuple(buffer.getType().getFormat(), setting != Pack && buffer.getDirect(),
                           buffer.getType().getTile())};
  }

  Settings needsOf(k::EngineOp op) {
    const k::Setup setup = op.getSetup();
    Settings needs;
    for (const auto& [setting, cb] :
         {std::pair(SrcA, setup.srcA), {SrcB, setup.srcB}, {Pack, setup.pack}})
      if (cb)
        needs[setting] = formatOf(setting, cb);
    if (setup.packAccumulates)
      needs[Accumulate] = accumulation(*setup.packAccumulates);
    if (setup.init)
      needs[Init] = Choice{.call = *setup.init};
    return needs;
  }

  /// Emits the start-up call, for the formats that the kernel needs first.
  Settings start(ArrayRef<k::EngineOp> ops) {
    Value a;
    Value b;
    Value out;
    bool reversed = false;
    for (k::EngineOp op : ops) {
      const k::Setup setup = op.getSetup();
      if (!a && setup.srcA)
        reversed = isa<k::MatmulTilesOp, k::MatmulBlockOp>(op);
      a = a ? a : setup.srcA;
      b = b ? b : setup.srcB;
      out = out ? out : setup.pack;
    }
    out = out ? out : a;
    a = a ? a : out;
    b = b ? b : a;

    Settings state;
    state[Accumulate] = accumulation(false);
    if (!out)
      return state;
    // The helpers at the top give the buffers of an overlay their page sizes.
    builder.setInsertionPoint(&*llvm::find_if_not(
        kernel.front(), llvm::IsaPred<k::BufferOp, k::HelperOp, arith::ConstantOp>));
    k::SetupOp::create(builder, kernel.getLoc(), "compute_kernel_hw_startup",
                       reversed ? "SrcOrder::Reverse" : "",
                       reversed ? ValueRange{b, a, out} : ValueRange{a, b, out});
    state[SrcA] = formatOf(SrcA, a);
    state[SrcB] = formatOf(SrcB, b);
    state[Pack] = formatOf(Pack, out);
    return state;
  }

  void establish(Setting setting, const Choice& choice, Settings& state, Location at) {
    if (state[setting] == choice)
      return;
    k::SetupOp::create(builder, at, choice.call.callee, choice.call.templateArguments,
                       choice.call.arguments);
    state[setting] = choice;
  }

  void establishAll(const Settings& needs, Settings& state, Operation* before) {
    builder.setInsertionPoint(before);
    for (uint8_t setting = 0; setting < SettingCount; ++setting)
      if (const auto& need = needs[setting])
        establish(Setting(setting), *need, state, before->getLoc());
  }

  static void meet(Settings& state, const Settings& other) {
    for (auto [mine, theirs] : llvm::zip(state, other))
      if (mine != theirs)
        mine.reset();
  }

  void visitLoop(Operation* loop, Settings& state) {
    Settings agreed;
    std::array<bool, SettingCount> varies = {};
    for (const k::EngineOp op : collect<k::EngineOp>(loop)) {
      varies[Init] |= isa<k::ReduceInitOp>(op);
      const Settings needs = needsOf(op);
      for (auto [need, common, differs] : llvm::zip(needs, agreed, varies)) {
        differs |= need && common && need != common;
        if (need)
          common = need;
      }
    }
    if (!collect<CallOp>(loop).empty())
      varies.fill(true);
    for (auto [common, differs] : llvm::zip(agreed, varies))
      if (differs)
        common.reset();
    establishAll(agreed, state, loop);

    const Settings before = state;
    for (auto [value, differs] : llvm::zip(state, varies))
      if (differs)
        value.reset();
    for (Region& region : loop->getRegions())
      visit(region.front(), state);
    meet(state, before); // It may not run at all.
  }

  void visit(Block& block, Settings& state) {
    for (Operation& op : block) {
      if (auto branch = dyn_cast<scf::IfOp>(op)) {
        Settings other = state;
        visit(*branch.thenBlock(), state);
        if (branch.elseBlock())
          visit(*branch.elseBlock(), other);
        meet(state, other);
      } else if (isa<LoopLikeOpInterface>(op)) {
        visitLoop(&op, state);
      } else if (isa<CallOp>(op)) {
        builder.setInsertionPoint(&op);
        establish(Accumulate, accumulation(false), state, op.getLoc());
        state = {};
      } else if (auto engine = dyn_cast<k::EngineOp>(op)) {
        establishAll(needsOf(engine), state, &op);
        if (isa<k::ReduceInitOp>(op))
          state[Init].reset();
      }
    }
  }

  func::FuncOp kernel;
  OpBuilder builder;
  bool hasSmallTiles =
      llvm::any_of(kernel->getParentOfType<ModuleOp>().getOps<BufferOp>(),
                   [](BufferOp buffer) { return !buffer.getType().getTile().isFull(); });
  std::array<Value, 2> flags;
};

struct InsertInits : impl::InsertInitsBase<InsertInits> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) { InitInserter(kernel).run(); });
  }
};

} // namespace
} // namespace tw::ttl
