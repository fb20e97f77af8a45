#include "shells/serve/totals.h"

#include <algorithm>

namespace understudy {
namespace {

template <typename Entry, typename Key>
Entry& EntryFor(google::protobuf::RepeatedPtrField<Entry>& entries, const Entry& like, Key key) {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& each) {
    return (each.*key)() == (like.*key)();
  });
  return found != entries.end() ? *found : *entries.Add();
}

// Every number in the message is a count.
void AddNumbers(const google::protobuf::Message& part, google::protobuf::Message& sum) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& access = *part.GetReflection();
  for (int at = 0; at < part.GetDescriptor()->field_count(); ++at) {
    const Field* field = part.GetDescriptor()->field(at);
    if (field->type() == Field::TYPE_UINT64)
      access.SetUInt64(&sum, field, access.GetUInt64(sum, field) + access.GetUInt64(part, field));
    if (field->type() == Field::TYPE_UINT32)
      access.SetUInt32(&sum, field, access.GetUInt32(sum, field) + access.GetUInt32(part, field));
  }
}

constexpr int kMostToolsCounted = 257;

}  // namespace

void AddCounts(const v1::Status& session, v1::Status& totals) {
  AddNumbers(session.counters(), *totals.mutable_counters());
  if (session.has_rival_writer()) totals.set_has_rival_writer(true);
  if (session.has_rejected_save()) totals.set_has_rejected_save(true);
  for (const v1::Counters::Failures& failures : session.counters().failures()) {
    v1::Counters::Failures& sum = EntryFor(*totals.mutable_counters()->mutable_failures(), failures,
                                           &v1::Counters::Failures::reason);
    sum.set_reason(failures.reason());
    AddNumbers(failures, sum);
  }
  for (v1::ToolLatency latency : session.latency()) {
    // Clients choose the names, so past a limit the new ones count together under the empty one.
    const bool is_known =
        std::ranges::count(totals.latency(), latency.tool(), &v1::ToolLatency::tool) > 0;
    if (!is_known && totals.latency_size() >= kMostToolsCounted) latency.clear_tool();
    v1::ToolLatency& sum = EntryFor(*totals.mutable_latency(), latency, &v1::ToolLatency::tool);
    sum.set_tool(latency.tool());
    AddNumbers(latency, sum);
    sum.set_total_seconds(sum.total_seconds() + latency.total_seconds());
    sum.set_max_seconds(std::max(sum.max_seconds(), latency.max_seconds()));
    for (int at = 0; at < latency.buckets_size(); ++at) {
      v1::ToolLatency::Bucket& bucket =
          at < sum.buckets_size() ? *sum.mutable_buckets(at) : *sum.add_buckets();
      bucket.set_at_most_seconds(latency.buckets(at).at_most_seconds());
      AddNumbers(latency.buckets(at), bucket);
    }
  }
}

void AddPresent(const v1::Status& session, uint64_t number, v1::Status& totals) {
  for (const v1::WorkerStatus& worker : session.workers())
    (*totals.add_workers() = worker).set_session(number);
  totals.mutable_queued()->MergeFrom(session.queued());
  totals.mutable_in_flight()->MergeFrom(session.in_flight());
  AddNumbers(session.state(), *totals.mutable_state());
  totals.mutable_state()->mutable_pins()->MergeFrom(session.state().pins());
  if (!session.generation().empty()) {
    totals.set_generation(session.generation());
    totals.set_label(session.label());
  }
  if (!session.last_exit().empty()) totals.set_last_exit(session.last_exit());
  if (!session.rejected_release().empty()) totals.set_rejected_release(session.rejected_release());
  if (!session.failing_release().empty()) totals.set_failing_release(session.failing_release());
  if (session.has_last_rejection()) *totals.mutable_last_rejection() = session.last_rejection();
  if (session.rollover() == v1::ROLLOVER_PHASE_NONE) return;
  totals.set_rollover(session.rollover());
  totals.set_blocker(session.blocker());
  totals.set_wanted_generation(session.wanted_generation());
}

}  // namespace understudy
