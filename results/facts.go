package results

func (t *Test) summaryOf(access string) *Summary {
	for i := range t.Summary {
		if t.Summary[i].Access == access {
			return &t.Summary[i]
		}
	}
	return nil
}

func (p *Phase) warningCodes() (codes []string) {
	for _, w := range p.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

// cpuSeconds is nil where the source of a document, such as IOR's JSON, has no CPU time.
func (p *Phase) cpuSeconds() *float64 {
	if p.CPUSeconds == 0 && p.CPUSecondsPerGiB == nil {
		return nil
	}
	return &p.CPUSeconds
}

// hostCount allows for IOR's JSON, which names only the first host and describes none.
func (d *Document) hostCount() int {
	count := len(d.Hosts)
	if count == 0 || count == 1 && d.Hosts[0].Kernel == "" {
		for i := range d.Tests {
			count = max(count, d.Tests[i].Extras.Nodes)
		}
	}
	return count
}

func (d *Document) hostNames() (names []string) {
	for _, h := range d.Hosts {
		names = append(names, h.Name)
	}
	return names
}

func (d *Document) fileSystemTypes() (types []string) {
	for _, h := range d.Hosts {
		for _, fs := range h.FileSystems {
			types = appendNew(types, fs.Type)
		}
	}
	return types
}

func (d *Document) gpuNames() (names []string) {
	for _, h := range d.Hosts {
		for _, gpu := range h.GPUs {
			names = appendNew(names, gpu.Name)
		}
	}
	return names
}
