// Package webdataset finds the samples in tar archives whose members share a name up to its first dot.
package webdataset

import (
	"fmt"
	"slices"
	"strings"

	"godali/core/internal/dataset/records"
)

// Missing is what becomes of a sample that has no member for an output.
type Missing int

// The ways to treat a missing member.
const (
	LeaveEmpty Missing = iota
	Skip
	Refuse
)

// Selection says which members the outputs take.
type Selection struct {
	// Extensions has each output's alternatives.
	Extensions    [][]string
	CaseSensitive bool
	Missing       Missing
}

func (s *Selection) takes(output int, extension string) bool {
	return slices.ContainsFunc(s.Extensions[output], func(wanted string) bool {
		return wanted == extension || !s.CaseSensitive && strings.EqualFold(wanted, extension)
	})
}

// Member is the part of a sample that goes to one output. A missing one has the offset 0.
type Member struct {
	records.Span
	extension int32
}

// Archive is the samples of one tar file.
type Archive struct {
	*Selection
	members []Member
	keys    []byte
	keyEnds []int
	// taken is the extensions that members refer to.
	taken []string
	// others is some of those that no output takes.
	others []string
	// Matched says which outputs have found a member.
	Matched []bool
}

func newArchive(selection *Selection) *Archive {
	return &Archive{Selection: selection, Matched: make([]bool, len(selection.Extensions))}
}

// Len is the number of samples.
func (a *Archive) Len() int { return len(a.keyEnds) }

// Members returns a sample's member for each output.
func (a *Archive) Members(sample int) []Member {
	return a.members[sample*len(a.Extensions):][:len(a.Extensions)]
}

// Name returns the name that a sample's member has in the archive.
func (a *Archive) Name(sample int, member Member) string {
	return a.key(sample) + "." + a.taken[member.extension]
}

func (a *Archive) key(sample int) string {
	return string(a.keys[a.keyStart(sample):a.keyEnds[sample]])
}

func (a *Archive) keyStart(sample int) int {
	if sample == 0 {
		return 0
	}
	return a.keyEnds[sample-1]
}

// Found returns some of the extensions that the archive has.
func (a *Archive) Found() []string { return slices.Concat(a.taken, a.others) }

func (a *Archive) beginSample(key string) {
	a.keys = append(a.keys, key...)
	a.keyEnds = append(a.keyEnds, len(a.keys))
	a.members = append(a.members, make([]Member, len(a.Extensions))...)
}

// addMember gives a member to the outputs that want it and have none yet.
func (a *Archive) addMember(extension string, span records.Span) {
	const othersToShow = 16
	members, wanted := a.Members(a.Len()-1), false
	for output := range members {
		if !a.takes(output, extension) {
			continue
		}
		if wanted = true; members[output].Offset == 0 {
			if !slices.Contains(a.taken, extension) {
				a.taken = append(a.taken, strings.Clone(extension))
			}
			members[output], a.Matched[output] = Member{span, int32(slices.Index(a.taken, extension))}, true
		}
	}
	if !wanted && len(a.others) < othersToShow && !slices.Contains(a.others, extension) {
		a.others = append(a.others, strings.Clone(extension))
	}
}

func (a *Archive) endSample() error {
	last := a.Len() - 1
	output := slices.IndexFunc(a.Members(last), func(m Member) bool { return m.Offset == 0 })
	switch {
	case output >= 0 && a.Missing == Refuse:
		return fmt.Errorf("sample %d (%q) has no member with the extension %q; the extensions found are %q",
			last, a.key(last), strings.Join(a.Extensions[output], ";"), a.Found())
	case output >= 0 && a.Missing == Skip:
		a.members, a.keys, a.keyEnds = a.members[:last*len(a.Extensions)], a.keys[:a.keyStart(last)], a.keyEnds[:last]
	}
	return nil
}

// splitName cuts a member's name at the first dot of its last part. Hidden files are in no sample.
func splitName(name string) (key, extension string, inSample bool) {
	base := strings.LastIndexByte(name, '/') + 1
	dot := strings.IndexByte(name[base:], '.')
	if dot <= 0 {
		return "", "", false
	}
	return name[:base+dot], name[base+dot+1:], true
}
