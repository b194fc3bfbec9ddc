class Report:
    name: str
    chip: str
    nodes: int
    cycles: int
    seconds: float
    dram_bytes_read: int
    dram_bytes_written: int
    sources: dict[str, str]
