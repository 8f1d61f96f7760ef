# lamina::alignment
