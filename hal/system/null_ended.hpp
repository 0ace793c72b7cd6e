#pragma once

#include <string>
#include <vector>

namespace headroom::hal {

/// Arguments or variables, as `exec` and `posix_spawn` take them. They point into `words`.
inline std::vector<char*> null_ended(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t word = 0; word < words.size(); ++word) {
        pointers[word] = words[word].data();
    }
    return pointers;
}

}  // namespace headroom::hal
