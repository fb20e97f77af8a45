// Edits JSON text in place, so that every byte outside an edit stays as it came.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json/bytes.h"
#include "core/json/view.h"

namespace understudy {

// Every view given to a splice must lie inside its original, and no two edits may overlap.
class Splice {
 public:
  explicit Splice(SharedText original) : original_(std::move(original)) {}

  Splice& Replace(JsonView value, std::string_view json);

  // Replaces the member's value, or adds the member at the end.
  Splice& Set(JsonView object, std::string_view name, std::string_view json);

  Splice& Remove(JsonView object, std::string_view name);
  Splice& Append(JsonView array, std::string_view json);

  // The edited text; the original itself, uncopied, if nothing was edited.
  SharedText Apply() const;

 private:
  struct Edit {
    size_t begin;
    size_t end;
    std::string text;
  };

  size_t Begin(JsonView value) const;
  size_t End(JsonView value) const { return Begin(value) + value.text().size(); }

  SharedText original_;
  std::vector<Edit> edits_;
};

}  // namespace understudy
