package params

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
)

// SitePrefix starts the data of a job whose rows are at sites.
const SitePrefix = "site:"

// MaxSites bounds those of one job.
const MaxSites = 1000

// Sites is also a flag of the commands that run no job.
var Sites = param.Definition{
	Name: "sites", Type: param.Text, List: true, Data: param.Sites,
	Usage: "for site:NAME, how many sites to wait for, or which: 4, or a,b,c",
}

// plainName leaves out what lists, paths and shells give a meaning.
var plainName = text.Pattern(`^[\pL\pN_][\pL\pM\pN_.-]{0,63}$`)

// CheckName refuses what cannot be a site's id or the name of its table. Its error continues a sentence.
func CheckName(name string) error {
	if !plainName().MatchString(name) {
		return fmt.Errorf("must be up to 64 letters, digits, dots, dashes and underscores, not %.80q", name)
	}
	return nil
}

// OnSites reports whether the job's rows are at sites. Without the sites, site:NAME may be a file's name.
func (p Params) OnSites() bool {
	return strings.HasPrefix(p.Data, SitePrefix) && p.others[Sites.Name] != nil
}

// SiteTable is the name under which the sites offer the job's table.
func (p Params) SiteTable() string { return strings.TrimPrefix(p.Data, SitePrefix) }

// WantedSites gives the sorted ids of the job's sites, or else only how many it needs.
func (p Params) WantedSites() (ids []string, count int) {
	list, _ := p.others[Sites.Name].(string)
	if count, err := strconv.Atoi(strings.TrimSpace(list)); err == nil {
		return nil, count
	}
	ids = slices.Sorted(slices.Values(table.ParseList(list)))
	return ids, len(ids)
}

// WithSites returns a copy that names its sites.
func (p Params) WithSites(ids []string) Params {
	list := strings.Join(ids, ",")
	if _, err := strconv.Atoi(list); err == nil {
		list += "," // Otherwise the id 7 would be a count.
	}
	return p.With(param.Values{Sites.Name: list})
}

// ErrNeedsSites is for site:NAME where no file has that name.
var ErrNeedsSites = &param.Error{Name: Sites.Name, Cause: "is needed with site:NAME, to say how many sites take part, or which: 4, or a,b,c"}

// suits refuses a parameter that would have no effect on this kind of data.
func suits(d param.Definition, data param.DataKind) error {
	var cause string
	switch {
	case data == param.Sites && (d.Name == Sheet.Name || d.Name == "more_data"):
		cause = "is each site's to choose, with 'gaggle site'"
	case data == param.Sites && d.Name == "shards":
		cause = "does not apply to sites, each of which is one shard"
	case d.Data == "" || d.Data == data || d.Data == param.Table && data == param.Sites:
		return nil
	case d.Data == param.Sites:
		cause = "applies only when the data is site:NAME"
	default:
		cause = fmt.Sprintf("applies only when the data is a %s", d.Data)
	}
	return &param.Error{Name: d.Name, Cause: cause}
}

func (p Params) checkSites(f *family.Family) error {
	if err := CheckName(p.SiteTable()); err != nil {
		return &param.Error{Name: "data", Cause: "has a table's name after site: that " + err.Error()}
	}
	if f.Encoding.Verbatim {
		return &param.Error{Name: "model", Cause: fmt.Sprintf("cannot be %s on sites; choose %s, or another model for tables", f.Name, families.Best)}
	}
	ids, count := p.WantedSites()
	if count < 1 || count > MaxSites {
		return &param.Error{Name: Sites.Name, Cause: fmt.Sprintf("must give from 1 to %d sites, not %d", MaxSites, count)}
	}
	for i, id := range ids {
		if err := CheckName(id); err != nil {
			return &param.Error{Name: Sites.Name, Cause: "has an id that " + err.Error()}
		} else if i > 0 && id == ids[i-1] {
			return &param.Error{Name: Sites.Name, Cause: fmt.Sprintf("names %s twice", id)}
		}
	}
	return nil
}
