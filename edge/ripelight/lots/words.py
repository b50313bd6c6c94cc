"""The Chinese of lots: common targets, classes and lanes, and the verdict's and receipt's sentences."""

# Any others are the user's own, and stay as they are.
CHINESE = {
    "residue": "农药残留",
    "chlorothalonil": "百菌清",
    "imidacloprid": "吡虫啉",
    "granulation": "粒化",
    "none": "无",
    "mild": "轻度",
    "moderate": "中度",
    "severe": "重度",
    "brix": "糖度",
    "firmness": "硬度",
    "ripeness": "成熟度",
    "premium": "优级",
    "sound": "正常",
    "juice": "榨汁",
    "reject": "剔除",
    "recheck": "复检",
    "reflectance": "反射率",
    "transmittance": "透射率",
    "absorbance": "吸光度",
    "counts": "计数",
    "counts/ms": "计数/毫秒",
    "mean level": "平均强度",
    "centre of the spectrum": "光谱重心",
    "white level": "白板强度",
    "dry_matter": "干物质",
    "acidity": "酸度",
    "sugar": "糖分",
    "moisture": "水分",
}

# Of the verdict and the receipt, by their English.
SENTENCES = {
    " or ": "或",
    " and ": "，且",
    "; ": "；",
    ", ": "、",
    "suspected": "疑似残留",
    "not detected": "未检出",
    "{target} {classes}": "{target}为{classes}",
    "{target} from {low} to {high}": "{target}在 {low} 至 {high} 之间",
    "{target} at least {low}": "{target}不低于 {low}",
    "{target} at most {high}": "{target}不高于 {high}",
    "mean {limits}": "平均{limits}",
    "{share} of the fruit with {limits}": "{share} 的果实{limits}",
    "Meets the specification": "符合规格",
    "Does not meet the specification": "不符合规格",
    "Residue suspected in {n} fruit": "{n} 个果实疑似残留",
    "No residue detected in {n} fruit": "{n} 个果实未检出残留",
    "Not settled: scan about {n} more fruit": "尚无结论：请再扫描约 {n} 个果实",
    "Not settled: get laboratory values for {n} fruit": "尚无结论：请将 {n} 个果实送实验室测定",
    "No specification": "未设定规格",
    "Set a specification to get a verdict.": "设定规格后才能给出结论。",
    "Specification: {wanted}.": "规格：{wanted}。",
    "Send the suspected fruit to a laboratory.": "请将疑似残留的果实送实验室检测。",
    "Residue was not detected in {n} fruit.": "{n} 个果实未检出残留。",
    "This is only a screening. It does not show that the lot is free of residue.": (
        "这只是初筛，不能证明本批没有残留。"
    ),
    "Pick them at random among the doubted and refused fruit.": ("请从不确定和拒测的果实中随机抽取。"),
    "Scan about {n} more fruit as well.": "另请再扫描约 {n} 个果实。",
    "The lot lies so close to the limit that even this may not settle it.": (
        "本批非常接近限值，即便如此也可能无法得出结论。"
    ),
    "This assumes that the model has no bias on this day, which is not known.": (
        "此结论假定模型当天没有偏差，而这一点未经证实。"
    ),
    "Too many fruit were doubted or refused to give limits.": "不确定或拒测的果实过多，无法给出置信范围。",
    "Corrected by {n} laboratory values.": "已用 {n} 个实验室测定值校正。",
    "The limits include the model's bias between days.": "置信范围已计入模型的日间偏差。",
    "The model's bias between days is not known, and the limits leave it out.": (
        "模型的日间偏差未知，置信范围未计入。"
    ),
    "Lot receipt": "批次检测单",
    "Simulated: these are not real fruit": "模拟数据：并非真实果实",
    "Product": "产品",
    "Grower": "种植户",
    "Block": "地块",
    "Operator": "操作员",
    "Note": "备注",
    "Started": "开始时间",
    "Closed": "结束时间",
    "still open": "尚未结束",
    "Fruit": "果数",
    "Not counted": "未计入",
    "{n} voided": "作废 {n} 个",
    "{n} sent back to be run again": "退回重测 {n} 个",
    "Pack-out": "分级结果",
    "{ok} graded, {doubted} uncertain, {refused} refused": "已判定 {ok}，不确定 {doubted}，拒测 {refused}",
    "Mean": "平均值",
    "Standard deviation": "标准差",
    "Within its limits": "在限值内",
    "Within the whole specification": "符合全部规格的比例",
    "{low} to {high}": "{low} 至 {high}",
    "no limits": "无置信范围",
    "Device": "设备",
    "Instrument": "仪器",
    "Model": "模型",
    "Lot id": "批次编号",
    "In brackets are 95% confidence limits, if the fruit were picked at random.": (
        "括号内为整批的 95% 置信范围，前提是随机取样。"
    ),
    "Pale bars are doubted fruit, and dashed lines are the specification.": (
        "浅色柱为不确定的果实，虚线为规格限值。"
    ),
}
