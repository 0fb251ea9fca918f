package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
)

// An offered table is read only through [offered.with], which leaves out the withheld columns.
type offered struct {
	config *Config
	name   string
	paths  []string
	// withheld names the columns that Config.Withhold took when the site started. It must keep them:
	// a column that has been renamed or moved since would otherwise be offered.
	withheld []string
	// known has the folded names in the header that it had when the site started.
	known map[string]bool
}

func offerTables(ctx context.Context, config *Config) (map[string]*offered, error) {
	tables, found := map[string]*offered{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(config.Tables)) {
		t := &offered{config: config, name: name, paths: config.Tables[name], known: map[string]bool{}}
		if err := t.checkFiles(); err != nil {
			return nil, err
		}
		file, err := t.look(ctx)
		if err != nil {
			return nil, t.forOperator(err)
		}
		for _, item := range config.Withhold {
			for _, column := range file.find(item) {
				t.withheld, found[item] = append(t.withheld, file.name(column)), true
			}
		}
		for _, column := range file.Header {
			t.known[text.FoldName(column)] = true
		}
		tables[name] = t
	}
	if i := slices.IndexFunc(config.Withhold, func(item string) bool { return !found[item] }); i >= 0 {
		return nil, fmt.Errorf("no table has the column %q for --withhold; 'gaggle inspect FILE' lists the columns", config.Withhold[i])
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		offer, err := tables[name].offer(ctx, "")
		if err != nil {
			return nil, tables[name].forOperator(err)
		} else if len(offer.Names) == 0 {
			return nil, fmt.Errorf("--withhold leaves the table %s no column to offer", name)
		}
		config.Log.Info("offering", "table", name, "columns", table.FormatList(offer.Names), "min_count", offer.MinCount)
	}
	return tables, nil
}

// checkFiles also refuses a file that is named twice, whose rows would count twice.
func (t *offered) checkFiles() error {
	var seen []fs.FileInfo
	for _, path := range t.paths {
		info, err := t.config.Files.Stat(path)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			return fmt.Errorf("%s is named twice among the files of the table %s; name it once", path, t.name)
		}
		seen = append(seen, info)
	}
	return nil
}

// columns are those of a file.
type columns struct {
	reader.Layout
	// repeats has, for each, the first column with its name in the file.
	repeats []int
}

func columnsOf(rows reader.Rows) columns {
	file := columns{Layout: rows.Layout()}
	for column := range file.Width {
		if file.repeats = append(file.repeats, column); rows.Repeats(column) >= 0 {
			file.repeats[column] = rows.Repeats(column)
		}
	}
	return file
}

func (c columns) name(column int) string {
	if c.Header == nil {
		return strconv.Itoa(column + 1)
	}
	return c.Header[column]
}

// find errs on the side of withholding: it gives every column with the name, in any case, or else the one in that position.
func (c columns) find(item string) (found []int) {
	for column := range c.Width {
		if name := text.FoldName(item); text.FoldName(c.name(column)) == name || text.FoldName(c.name(c.repeats[column])) == name {
			found = append(found, column)
		}
	}
	if position, err := strconv.Atoi(item); found == nil && err == nil && position >= 1 && position <= c.Width {
		return []int{position - 1}
	}
	return found
}

// places gives the columns that may be read.
func (t *offered) places(file columns) (places []int, err error) {
	// The first row of a file that has lost its header can pass for one, and its cells would be sent as names.
	if file.Header != nil && !slices.ContainsFunc(file.Header, func(name string) bool { return t.known[text.FoldName(name)] }) {
		return nil, errors.New("its table has another header than when the site started; check the file, and start the site again")
	}
	var withheld []int
	for _, item := range slices.Concat(t.config.Withhold, t.withheld) {
		found := file.find(item)
		if found == nil && slices.Contains(t.withheld, item) {
			return nil, errors.New("its table no longer has a column that --withhold names; start the site again")
		}
		withheld = append(withheld, found...)
	}
	for column := range file.Width {
		if !slices.Contains(withheld, column) {
			places = append(places, column)
		}
	}
	return places, nil
}

// open gives the table's files without any selection. Each has a name that is no path.
func (t *offered) open(encoding string, read func(reader.Source) error) error {
	var file io.ReadCloser
	closeFile := func() {
		if file != nil {
			file.Close()
		}
	}
	defer closeFile()
	open := func(index int) (source reader.Source, err error) {
		closeFile()
		if file, err = t.config.Files.Open(t.paths[index]); err != nil {
			return source, fmt.Errorf("%s: %w", t.fileName(index), errors.Unwrap(err)) // The outermost error has the path.
		}
		source = reader.SourceOf(file, t.fileName(index))
		source.MaxBytes, source.Sheet, source.Encoding = t.config.Files.MaxBytes(), t.config.Sheet, cmp.Or(t.config.Encoding, encoding)
		return source, nil
	}
	first, err := open(0)
	if err != nil {
		return err
	}
	first.Further, first.OpenFurther = len(t.paths)-1, func(index int) (reader.Source, error) { return open(index + 1) }
	return read(first)
}

func (t *offered) fileName(index int) string {
	if len(t.paths) == 1 {
		return "table " + t.name
	}
	return fmt.Sprintf("file %d of table %s", index+1, t.name)
}

// look reads the start of the table by the site's own settings alone.
func (t *offered) look(ctx context.Context) (file columns, err error) {
	err = t.open("", func(source reader.Source) error {
		rows, err := reader.Open(ctx, source, reader.Hints{})
		if err == nil {
			file = columnsOf(rows)
		}
		return err
	})
	return file, err
}

var errOtherForm = errors.New("the job's settings would give its table another header or other columns than it offers; give --encoding to the site itself, and its file a header")

// check refuses a reading that a job's settings have changed. They could make a header of a row, and so have its cells sent as names.
func (c columns) check(own columns) error {
	sameName := func(a, b string) bool {
		return a == b || strings.ContainsFunc(b, func(r rune) bool { return r > unicode.MaxASCII }) && len(a) <= 4*len(b)
	}
	if c.Width != own.Width || !slices.EqualFunc(c.Header, own.Header, sameName) {
		return errOtherForm
	}
	return nil
}

func (t *offered) offer(ctx context.Context, encoding string) (offer table.Offer, err error) {
	err = t.with(ctx, encoding, func(file columns, places []int) (reader.Selection, error) {
		offer = table.Offer{Headerless: file.Header == nil, MinCount: t.config.MinCount}
		if offer.Headerless {
			offer.Width = file.Width
		}
		for _, place := range places {
			offer.Names = append(offer.Names, file.name(place))
		}
		return reader.Selection{}, nil
	}, func(source reader.Source) error {
		_, err := reader.Open(ctx, source, reader.Hints{})
		return err
	})
	return offer, err
}

// with opens the table for read. choose is given the places of the columns that are not withheld, and must select among those.
func (t *offered) with(ctx context.Context, encoding string, choose func(file columns, places []int) (reader.Selection, error), read func(reader.Source) error) error {
	own, err := t.look(ctx)
	if err != nil {
		return err
	}
	places, err := t.places(own)
	if err != nil {
		return err
	}
	return t.open(encoding, func(source reader.Source) error {
		source.Select = func(rows reader.Rows) (reader.Selection, error) {
			file := columnsOf(rows)
			if err := file.check(own); err != nil {
				return reader.Selection{}, err
			}
			return choose(file, places)
		}
		return read(source)
	})
}

// read gives the columns of a request.
func (t *offered) read(ctx context.Context, request table.Request) (whole *table.Table, err error) {
	err = t.with(ctx, request.Rules.Encoding, func(file columns, places []int) (reader.Selection, error) {
		selection, byName := reader.Selection{Header: request.Header}, map[string]int{"": -1}
		for _, place := range places {
			byName[file.name(place)] = place
		}
		for _, name := range request.Names {
			place, offered := byName[name]
			if !offered {
				return selection, fmt.Errorf("it does not offer the column %.60q", name)
			}
			selection.Places = append(selection.Places, place)
		}
		if len(request.Names) == 0 || len(request.Names) > text.MaxColumns || request.Header != nil && len(request.Header) != len(request.Names) {
			return selection, errors.New("the request's columns are malformed")
		}
		return selection, nil
	}, func(source reader.Source) (err error) {
		whole, err = table.Read(ctx, source, request.Rules, t.config.Workers.Threads())
		return err
	})
	return whole, err
}

// scan gives the table as a model with this schema may read it.
func (t *offered) scan(ctx context.Context, encoding string, schema *table.Schema, read func(reader.Source) error) error {
	return t.with(ctx, encoding, func(file columns, places []int) (reader.Selection, error) {
		selection := reader.Selection{Places: places}
		if file.Header != nil && (schema.Label != "" || len(places) == file.Width) {
			for _, place := range places {
				selection.Header = append(selection.Header, file.Header[place])
			}
			return selection, nil
		}
		// Columns are matched by position, so the withheld ones keep their places.
		selection.Places = slices.Repeat([]int{-1}, file.Width)
		for _, place := range places {
			selection.Places[place] = place
		}
		isWithheld := func(position int) bool { return selection.Places[position-1] < 0 }
		if len(places) < file.Width && (schema.Width != file.Width || isWithheld(schema.LabelPosition) ||
			slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return isWithheld(c.Position) })) {
			return selection, errors.New("the model takes its columns by position, and the site withholds some that it may need")
		}
		return selection, nil
	}, read)
}

// forOperator puts the files' paths into an error, for the site's own log.
func (t *offered) forOperator(err error) error {
	message := err.Error()
	for index, path := range slices.Backward(t.paths) {
		message = strings.ReplaceAll(message, t.fileName(index), path)
	}
	return operatorError{message, err}
}

type operatorError struct {
	message string
	cause   error
}

func (e operatorError) Error() string { return e.message }
func (e operatorError) Unwrap() error { return e.cause }

// forCoordinator takes out of a message every quote but the names of some columns.
func forCoordinator(message string, names []string) string {
	quoted := map[string]bool{}
	for _, name := range names {
		quoted[text.Quote(name)] = true
	}
	return text.RedactExcept(message, func(quote string) bool { return quoted[quote] })
}
