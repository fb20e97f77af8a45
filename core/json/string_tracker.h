// Knows whether JSON text that comes a byte at a time is inside a string.
#pragma once

namespace understudy {

class StringTracker {
 public:
  // True from after the opening quote until the closing one has been fed.
  bool inside() const { return place_ != Place::kOutside; }

  void Feed(char byte) {
    if (place_ == Place::kAfterBackslash) {
      place_ = Place::kInside;
    } else if (byte == '"') {
      place_ = inside() ? Place::kOutside : Place::kInside;
    } else if (byte == '\\' && inside()) {
      place_ = Place::kAfterBackslash;
    }
  }

 private:
  enum class Place { kOutside, kInside, kAfterBackslash };

  Place place_ = Place::kOutside;
};

}  // namespace understudy
