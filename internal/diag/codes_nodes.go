package diag

// Codes for the nodes that run a build.
const (
	NoTransport   Code = "no-transport"
	PortState     Code = "port-state"
	PortAddress   Code = "port-address"
	FabricMixed   Code = "fabric-mixed"
	DeviceMissing Code = "device-missing"
	Memlock       Code = "memlock"
	SharedMemory  Code = "shared-memory"
	SlurmLaunch   Code = "slurm-launch"
	NotInstalled  Code = "not-installed"
	NotChecked    Code = "not-checked"
	NodesLack     Code = "nodes-lack"
)
