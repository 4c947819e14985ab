"""What a model learns (`tasks`), its shape (`architectures`) and what runs it (`runtimes`)."""
