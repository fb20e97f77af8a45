// The simulator reads messages and reports violations in the terms of the laws' checker.
#pragma once

#include "core/laws/law_checker.h"
#include "core/laws/ledger.h"
#include "core/laws/messages.h"

namespace understudy::sim {

using laws::Failure;
using laws::FailureIn;
using laws::HasErrorCode;
using laws::HasPrivateId;
using laws::IsFollowUp;
using laws::Label;
using laws::LawChecker;
using laws::LawName;
using laws::Violation;

}  // namespace understudy::sim
