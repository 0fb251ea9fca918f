package dataset

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/gaggle/gaggle/internal/data/reader"
)

// Sheet chooses a workbook's sheet, by name or by position from 1, for the functions that
// take a table as a reader: [Schema.Scan] and a model's PredictTable.
func Sheet(workbook io.Reader, sheet string) io.Reader {
	source := reader.SourceOf(workbook, "")
	source.Sheet = sheet
	return source
}

func (r Reader) sourceOf(file io.Reader, path string) reader.Source {
	source := reader.SourceOf(file, r.files().Name(path))
	source.MaxBytes = r.files().MaxBytes()
	return source
}

// withFile opens a file for the time that read takes.
func (r Reader) withFile(path string, read func(reader.Source) error) error {
	return r.withTable([]string{path}, "", read)
}

// withTable is withFile for the files of one table. Only one is open at a time.
func (r Reader) withTable(paths []string, sheet string, read func(reader.Source) error) error {
	var file io.ReadCloser
	closeFile := func() {
		if file != nil {
			file.Close()
		}
	}
	defer closeFile()
	open := func(index int) (source reader.Source, err error) {
		closeFile()
		if file, err = r.Open(paths[index]); err != nil {
			return source, err
		}
		source = r.sourceOf(file, paths[index])
		source.Sheet = sheet
		return source, nil
	}
	first, err := open(0)
	if err != nil {
		return err
	}
	first.Further, first.OpenFurther = len(paths)-1, func(index int) (reader.Source, error) { return open(index + 1) }
	return read(first)
}

// tablePaths lists the files of a table.
func (s Source) tablePaths() []string { return slices.Concat([]string{s.Path}, s.MorePaths) }

// checkTableFiles finds a wrong name before the files ahead of it are read. It also refuses a file
// that is named twice, whose rows would be both trained and validated on.
func (r Reader) checkTableFiles(source Source) error {
	paths := source.tablePaths()
	bySize := map[int64][]fs.FileInfo{}
	for i, path := range paths {
		info, err := r.Stat(path)
		same := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return fmt.Errorf("%s is a folder, and only files can be read as one table", path)
		case r.files().IsStdin(path) && (path == source.Validate || slices.Contains(paths[:i], path)):
			return fmt.Errorf("standard input can be read only once, so give %s only once", path)
		case slices.ContainsFunc(bySize[info.Size()], same):
			return fmt.Errorf("%s is named twice among the files of the table; name it once", path)
		}
		bySize[info.Size()] = append(bySize[info.Size()], info)
	}
	return nil
}
