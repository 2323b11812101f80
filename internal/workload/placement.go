package workload

// Placement says where the tasks of a job run. Process r runs Threads tasks from r*Threads on.
type Placement struct {
	Nodes   []int // the node of each process; nodes are numbered from 0 in order of appearance
	Threads int
}

// Tasks is the size of the job.
func (p Placement) Tasks() int { return len(p.Nodes) * p.Threads }

// Node is where a task runs.
func (p Placement) Node(task int) int { return p.Nodes[task/p.Threads] }

// Place is a task's number among the tasks of its node.
func (p Placement) Place(task int) int {
	return p.tasksOn(p.Node(task), p.Nodes[:task/p.Threads]) + task%p.Threads
}

// Neighbours is how many tasks run on a task's node, itself included.
func (p Placement) Neighbours(task int) int { return p.tasksOn(p.Node(task), p.Nodes) }

func (p Placement) tasksOn(node int, processes []int) (tasks int) {
	for _, n := range processes {
		if n == node {
			tasks += p.Threads
		}
	}
	return tasks
}

// Reordered gives, for each task, the task whose data it reads under -C, and counts the tasks that
// stay on their own node. All data is read once, and as much of it as can be by another node.
func (p Placement) Reordered() (sources []int, sameNode int) {
	var byNode [][]int
	for task := range p.Tasks() {
		if p.Node(task) == len(byNode) {
			byNode = append(byNode, nil)
		}
		byNode[p.Node(task)] = append(byNode[p.Node(task)], task)
	}
	// With the tasks in a ring node by node, a step as long as the largest node leaves every node.
	var ring []int
	step := 1
	for _, tasks := range byNode {
		ring = append(ring, tasks...)
		if len(byNode) > 1 {
			step = max(step, len(tasks))
		}
	}
	sources = make([]int, len(ring))
	for i, task := range ring {
		sources[task] = ring[(i+step)%len(ring)]
		if p.Node(sources[task]) == p.Node(task) {
			sameNode++
		}
	}
	return sources, sameNode
}
