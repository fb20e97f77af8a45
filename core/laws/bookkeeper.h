// Keeps the ledger, and tells the laws what each step means. It judges nothing itself.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/laws/law.h"
#include "core/wire/decoder.h"

namespace understudy::laws {

class Bookkeeper {
 public:
  Bookkeeper(Ledger& ledger, const std::vector<std::unique_ptr<Law>>& laws)
      : ledger_(ledger), laws_(laws) {}

  void Record(const Event& event, std::span<const Action> actions, Deadline deadline);

 private:
  using FrameRecorder = void (Bookkeeper::*)(const Frame&, std::optional<BatchId>);

  void RecordEvent(const Event& event);
  void RecordClientLine(const Line& line);
  void RecordBatch(const Batch& batch, FrameRecorder record);
  void RecordClientFrame(const Frame& frame, std::optional<BatchId> batch);
  void RecordOutline(const Frame& outline, std::optional<BatchId> batch);
  void RecordMalformed(const Malformed& malformed, std::optional<BatchId> batch);
  void RecordEventOf(LiveWorker& worker, const Event& event);
  void RecordWorkerLine(LiveWorker& worker, const Line& line);
  Frame Respelled(const LiveWorker& worker, const Frame& answer);
  void RecordAnswer(LiveWorker& worker, const Frame& answer);
  void RecordTools(LiveWorker& worker, const Frame& listing);
  void RecordVerdict(OpenCall& call, const Frame& answer);
  void RecordProbe(LiveWorker& worker, const Frame& probe);
  void RecordFailure(LiveWorker& worker, const event::RequestFailed& failed);
  void Orphan(OpenCall& call, const LiveWorker& worker, bool read);
  void RecordGone(LiveWorker& worker, std::optional<ByteCount> unread);

  void RecordAction(const Action& action);
  void RecordLog(const action::Log& log);
  void Demote(LiveWorker& worker);
  void RecordToWorker(LiveWorker& worker, const SharedText& text);
  void RecordToClient(const SharedText& text);
  void RecordResponse(const Frame& response);
  void RecordBatchResponse(const std::vector<Frame>& responses);
  void RecordListenNews(const Frame& notification);

  void Open(OpenCall call);
  void Cancel(const RequestId& id);
  void Close(Arrival arrival);
  void CloseBatch(BatchId batch);
  void CloseWhatIsNotOwed();

  std::vector<OpenCall*> CallsWithId(const RequestId& id);
  OpenCall* CallSpelled(const LiveWorker& worker, std::string_view text, const RequestId& id);
  LiveWorker* FindWorker(std::optional<WorkerId> id);

  // The member that each response answers, if together they settle the batch.
  std::optional<std::vector<Arrival>> Pair(BatchId batch, const std::vector<Frame>& responses);

  template <typename Hook, typename... Arguments>
  void Tell(Hook hook, const Arguments&... arguments) {
    for (const std::unique_ptr<Law>& law : laws_) ((*law).*hook)(arguments...);
  }

  Ledger& ledger_;
  const std::vector<std::unique_ptr<Law>>& laws_;
  Decoder decoder_{Decoder::Source::kWorker};
  Arrival last_arrival_{};
  BatchId last_batch_{};
  std::vector<Arrival> released_;  // Calls that ceased to be owed in this step.
};

}  // namespace understudy::laws
