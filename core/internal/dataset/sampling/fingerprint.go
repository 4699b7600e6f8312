package sampling

import (
	"fmt"
	"hash/fnv"
	"path"
	"strings"
	"sync"
)

// Fingerprint returns a function that identifies a dataset by its samples' names, which it reads at
// its first call. A dataset may be moved: of an absolute path or a URL, only the last part counts.
func Fingerprint(dataset Reader) func() string {
	return sync.OnceValue(func() string {
		hash, line := fnv.New64a(), []byte(nil)
		for index := range dataset.Order().Size() {
			name := dataset.SampleName(index)
			if path.IsAbs(name) || strings.Contains(name, "://") {
				name = path.Base(name)
			}
			line = append(append(line[:0], name...), 0)
			hash.Write(line)
		}
		return fmt.Sprintf("%016x", hash.Sum64())
	})
}
